// Calm water: the mirror camera's picture, shaken by ripples, over the colour of the deep.
#include <ancon/surface.glsl>

uniform sampler2D mirror;
uniform float night = 0.0;
const vec3 DEEP = vec3(0.008, 0.085, 0.16);

void main() {
    vec3 at = ancon_surface().position, way = at - ancon.camera_position;
    float time = ancon.time, reach = length(way);
    vec2 ripple = vec2(
        sin(at.z * 2.6 + time * 1.4 + sin(at.x * 0.8 + time * 0.5) * 1.8),
        sin(at.z * 1.3 + at.x * 0.7 - time + sin(at.x * 0.45 - at.z * 0.3) * 2.4)
    ) / (1.0 + reach * 0.05);
    vec3 above = texture(mirror, gl_FragCoord.xy / ancon.resolution + ripple * 0.011).rgb;
    float grazing = pow(clamp(1.0 + way.y / reach + ripple.y * 0.03, 0.0, 1.0), 4.0);
    ancon_output(vec4(mix(DEEP * (1.0 - 0.8 * night), above, 0.14 + 0.62 * grazing), 1.0));
}
