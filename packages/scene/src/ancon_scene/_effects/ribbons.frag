#include <ancon/surface.glsl>

uniform sampler2D ancon_premultiplied_picture;

void main() {
    vec4 texel = texture(ancon_premultiplied_picture, ancon_uv);
    ancon_output(ancon_fog(ancon_color * vec4(texel.rgb / max(texel.a, 1e-3), texel.a)));
}
