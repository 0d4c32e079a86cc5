// Colour look-up tables, end to end. Each is its cube's side and its curves' length; the curves; and the cube.
uniform samplerBuffer tables;

vec3 encoded(vec3 light) {
    return mix(12.92 * light, 1.055 * pow(max(light, 1e-6), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

vec3 decoded(vec3 color) {
    return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}

vec3 curved(int start, int count, vec3 color) {
    vec3 place = color * float(count - 1), low = min(floor(place), float(count - 2));
    ivec3 at = start + 1 + ivec3(low);
    vec3 below = vec3(texelFetch(tables, at.r).r, texelFetch(tables, at.g).g, texelFetch(tables, at.b).b);
    vec3 above = vec3(texelFetch(tables, at.r + 1).r, texelFetch(tables, at.g + 1).g, texelFetch(tables, at.b + 1).b);
    return clamp(mix(below, above, place - low), 0.0, 1.0);
}

// Between the four corners of a tetrahedron, as grading programs do: it keeps greys grey.
vec3 looked_up(int start, vec3 color) {
    ivec2 sizes = ivec2(texelFetch(tables, start).xy);
    int side = sizes.x;
    if (sizes.y > 0)
        color = curved(start, sizes.y, color);
    vec3 place = color * float(side - 1), low = min(floor(place), float(side - 2)), f = place - low;
    ivec3 strides = ivec3(side * side, side, 1), cell = ivec3(low) * strides;
    int first = start + 1 + sizes.y + cell.r + cell.g + cell.b;
    int last = first + strides.r + strides.g + strides.b;
    float most = max(max(f.r, f.g), f.b), least = min(min(f.r, f.g), f.b), middle = f.r + f.g + f.b - most - least;
    int second = first + (f.r == most ? strides.r : f.g == most ? strides.g : strides.b);
    int third = last - (f.b == least ? strides.b : f.g == least ? strides.g : strides.r);
    vec4 sum = texelFetch(tables, first) * (1.0 - most) + texelFetch(tables, second) * (most - middle)
        + texelFetch(tables, third) * (middle - least) + texelFetch(tables, last) * least;
    return clamp(sum.rgb, 0.0, 1.0);
}
