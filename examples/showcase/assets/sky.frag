// Sundown, in bands from gold to indigo, with streaks of cloud. As `night` goes to 1, the stars come out.
#include <ancon/sky.glsl>

uniform float night = 0.0;

void main() {
    vec3 way = ancon_direction(), sun = normalize(vec3(-0.45, 0.115 - 0.25 * night, -0.86));
    float height = abs(way.y), glow = pow(dot(way, sun) * 0.5 + 0.5, 5.0);
    vec3 color = mix(vec3(0.80, 0.36, 0.36), vec3(1.05, 0.60, 0.26), glow);
    color = mix(color, mix(vec3(0.36, 0.24, 0.46), vec3(0.72, 0.32, 0.36), glow), smoothstep(0.0, 0.2, height));
    color = mix(color, vec3(0.13, 0.19, 0.46), smoothstep(0.08, 0.5, height));

    vec2 at = way.xz / (height + 0.12);
    float streaks = sin(at.y * 2.9 + sin(at.x * 1.3)) + 0.45 * sin(at.y * 7.1 + at.x * 2.1) + 0.6 * sin(at.x + 2.0);
    float cloud = smoothstep(0.95, 1.25, streaks) * smoothstep(0.02, 0.1, height);
    color = mix(color, mix(vec3(0.75, 0.38, 0.46), vec3(1.0, 0.58, 0.36), glow), cloud * 0.6);
    color += vec3(4.0, 2.0, 0.7) * smoothstep(0.9990, 0.9992, dot(way, sun)) * step(0.0, way.y);

    if (night > 0.0) {
        vec3 cell = floor(way * 220.0);
        float star = step(0.997, fract(sin(dot(cell, vec3(12.99, 78.23, 37.72))) * 43758.55)) * height * (1.0 - cloud);
        color = mix(color, color * vec3(0.08, 0.1, 0.2) + star, night);
    }
    ancon_output(color);
}
