// Blurs a cubemap as a surface of one roughness reflects it, seen head on.
layout(location = 0) out vec4 result;
uniform samplerCube ancon_picture;
layout(std140) uniform AnconPass {
    float roughness;
    float face;
    float samples;
    float side;
    float drawn;  // 1 if the engine drew the source: then alpha is the fraction of its colour that diffuse light keeps.
};

const float PI = 3.14159265359;

vec3 direction(vec2 p) {
    vec3 ways[6] = vec3[](
        vec3(1.0, -p.y, -p.x), vec3(-1.0, -p.y, p.x), vec3(p.x, 1.0, p.y),
        vec3(p.x, -1.0, -p.y), vec3(p.x, -p.y, 1.0), vec3(-p.x, -p.y, -1.0));
    return normalize(ways[int(face)]);
}

vec3 light_from(vec3 way, float level) {
    vec4 light = textureLod(ancon_picture, way, level);
    return mix(light.rgb, vec3(dot(light.rgb, vec3(0.2126, 0.7152, 0.0722))), drawn * roughness * (1.0 - light.a));
}

void main() {
    vec3 normal = direction(gl_FragCoord.xy / side * 2.0 - 1.0);
    vec3 right = normalize(cross(abs(normal.y) < 0.999 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0), normal));
    mat3 frame = mat3(right, cross(normal, right), normal);
    float source_side = float(textureSize(ancon_picture, 0).x);
    float sharpest = max(log2(source_side / side), 0.0);
    float alpha2 = pow(max(roughness, 0.01), 4.0);
    vec4 sum = vec4(0.0);
    for (float i = 0.0; i < samples; i++) {
        // Directions drawn from GGX along a golden spiral. Each reads a level as wide as its share of the sphere.
        float quantile = (i + 0.5) / samples, turn = i * 2.39996323;
        float cosine2 = (1.0 - quantile) / (1.0 + (alpha2 - 1.0) * quantile);
        float n_l = 2.0 * cosine2 - 1.0;
        if (n_l <= 0.0)
            continue;
        vec3 way = frame * vec3(sqrt(max(1.0 - n_l * n_l, 0.0)) * vec2(cos(turn), sin(turn)), n_l);
        float width = cosine2 * (alpha2 - 1.0) + 1.0;
        float solid_angle = 4.0 * PI * width * width / (alpha2 * samples);
        float level = 0.5 * log2(solid_angle * 6.0 * source_side * source_side / (4.0 * PI)) + 0.5;
        sum += vec4(light_from(way, max(level, sharpest)), 1.0) * n_l;
    }
    vec3 light = roughness == 0.0 ? light_from(normal, sharpest) : sum.rgb / sum.a;
    result = vec4(min(light, 60000.0), 1.0);
}
