// Finds the edge through each pixel, follows it to both ends, and blends across it by how near the step is.
in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_picture;

float luma(vec2 uv) {
    return sqrt(dot(textureLod(ancon_picture, uv, 0.0).rgb, vec3(0.299, 0.587, 0.114)));
}

// Pixels to where the edge's brightness departs from `level`, and by how much it does.
vec2 follow(vec2 start, vec2 along, float level, float tolerance) {
    float pixels = 0.0, departure = 0.0;
    for (int i = 0; i < 10 && abs(departure) < tolerance; i++) {
        pixels += i < 4 ? 1.0 : float(i - 2);
        departure = luma(start + along * pixels) - level;
    }
    return vec2(pixels, departure);
}

void main() {
    vec2 texel = 1.0 / vec2(textureSize(ancon_picture, 0));
    vec2 x = vec2(texel.x, 0.0), y = vec2(0.0, texel.y), uv = ancon_uv;
    float middle = luma(uv);
    vec4 sides = vec4(luma(uv - x), luma(uv + x), luma(uv - y), luma(uv + y));
    float high = max(middle, max(max(sides.x, sides.y), max(sides.z, sides.w)));
    float contrast = high - min(middle, min(min(sides.x, sides.y), min(sides.z, sides.w)));
    if (contrast >= max(0.04, 0.125 * high)) {
        vec4 corners = vec4(luma(uv - x - y), luma(uv + x - y), luma(uv - x + y), luma(uv + x + y));
        vec3 weights = vec3(1.0, 2.0, 1.0);
        vec3 down = vec3(corners.x + corners.z, sides.z + sides.w, corners.y + corners.w);
        vec3 right = vec3(corners.x + corners.y, sides.x + sides.y, corners.z + corners.w);
        bool level_edge = dot(abs(down - 2.0 * vec3(sides.x, middle, sides.y)), weights)
            >= dot(abs(right - 2.0 * vec3(sides.z, middle, sides.w)), weights);
        vec2 neighbours = level_edge ? sides.zw : sides.xy;
        bool before = abs(neighbours.x - middle) >= abs(neighbours.y - middle);
        float other = before ? neighbours.x : neighbours.y;
        vec2 across = (level_edge ? y : x) * (before ? -1.0 : 1.0), along = level_edge ? x : y;
        float level = (middle + other) / 2.0, tolerance = abs(other - middle) / 4.0;
        vec2 back = follow(uv + across / 2.0, -along, level, tolerance);
        vec2 ahead = follow(uv + across / 2.0, along, level, tolerance);
        vec2 nearer = back.x < ahead.x ? back : ahead;
        float by_edge = (nearer.y < 0.0) != (middle < level) ? 0.5 - nearer.x / (back.x + ahead.x) : 0.0;
        float around = dot(2.0 * sides + corners, vec4(1.0 / 12.0));
        float speck = smoothstep(0.0, 1.0, abs(around - middle) / contrast);
        uv += across * max(by_edge, 0.6 * speck * speck);
    }
    result = textureLod(ancon_picture, uv, 0.0);
}
