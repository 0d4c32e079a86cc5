#undef ANCON_DECALS
#include <ancon/surface.glsl>

uniform sampler2D ancon_premultiplied_picture;
#ifdef FLIPBOOK
#include <ancon/sprite.glsl>
flat in vec4 region;
#endif
#ifdef SOFT
#include <ancon/screen.glsl>
flat in float softness;
#endif

void main() {
    Surface s = ancon_surface();
    vec4 round_dot = vec4(vec3(1.0), 1.0 - smoothstep(0.0, 0.5, distance(s.uv, vec2(0.5))));
#ifdef FLIPBOOK
    vec2 uv = mix(region.xy, region.zw, s.uv);
    vec4 texel = ancon_sprite(ancon_premultiplied_picture, uv, region, dFdx(uv), dFdy(uv));
#else
    vec4 texel = texture(ancon_premultiplied_picture, s.uv);
    texel.rgb /= max(texel.a, 1e-3);
#endif
    s.color *= s.uv2.x > 0.5 ? round_dot : texel;
#ifdef SOFT
    float depth = dot(s.position - ancon.camera_position, ancon.camera_forward);
    s.color.a *= clamp((ancon_depth(gl_FragCoord.xy / ancon.resolution) - depth) / softness, 0.0, 1.0);
#endif
#ifdef LIT
    // As a matt ball, whose rim catches the light from the side.
    vec3 outwards = ancon_tangent.xyz;
    s.normal = normalize(outwards - ancon.camera_forward * sqrt(max(1.0 - dot(outwards, outwards), 0.04)));
    s.roughness = 1.0;
    s.color = ancon_shade(s);
#endif
    ancon_output(ancon_fog(s.color));
}
