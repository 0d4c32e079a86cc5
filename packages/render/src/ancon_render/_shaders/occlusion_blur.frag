// Takes the noise out of occlusion.frag's result, among texels that lie on one surface.
#include <ancon/post.glsl>
#include <ancon/pattern.glsl>

uniform sampler2D noisy;  // The fraction of light, the depth, and its slopes for each pixel of the picture.
uniform float radius;
uniform float intensity;

void main() {
    ivec2 size = textureSize(noisy, 0), pixel = ivec2(gl_FragCoord.xy);
    vec4 here = texelFetch(noisy, pixel, 0);
    vec2 slopes = here.zw * ancon.resolution / vec2(size), sum = vec2(0.0);
    float tolerance = 0.003 * abs(here.y) + min(0.04 * abs(here.y) + 0.01, 0.3 * radius);
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++) {
            ivec2 texel = pattern_texel(pixel + ivec2(x, y), size);
            vec2 other = texelFetch(noisy, texel, 0).xy;
            float off_plane = abs(other.y - here.y - dot(slopes, vec2(texel - pixel))) / tolerance;
            sum += vec2(other.x, 1.0) * pattern_weight(x, y) * clamp(2.0 - 2.0 * off_plane, 0.0, 1.0);
        }
    ancon_result = vec4(pow(max(sum.x / sum.y, 1e-4), intensity), here.y, 0.0, 1.0);
}
