// Reads one picture of a sheet, with none of its neighbours' texels, and gives straight alpha.
// `sheet` is a sampler whose name starts with ancon_premultiplied. `region` is the UVs of two opposite corners of the
// picture, and `across` and `down` are dFdx(uv) and dFdy(uv).
vec4 ancon_sprite(sampler2D sheet, vec2 uv, vec4 region, vec2 across, vec2 down) {
    vec2 size = vec2(textureSize(sheet, 0)), middle = 0.5 * (region.xy + region.zw);
    vec2 reach = 0.5 * abs(region.zw - region.xy);
    float footprint = max(max(length(across * size), length(down * size)), 1e-9);
    // A whole picture's only neighbour is its own far edge, so it keeps half a texel of the mipmap from that.
    bool whole = min(reach.x, reach.y) >= 0.5;
    vec2 texels = whole ? max(floor(size / exp2(ceil(log2(max(0.99 * footprint, 1.0))))), 1.0) : size;
    vec2 inner = max(reach - 0.5 / texels, 0.0);
    uv = clamp(uv, middle - inner, middle + inner);
    // A mipmap's texel gathers from up to twice its width away, so near an edge a finer level is read.
    vec2 room = (reach - abs(uv - middle)) * size;
    float widest = exp2(floor(log2(max(0.5 * min(room.x, room.y), 1.0))));
    float shrink = whole ? 1.0 : min(widest / footprint, 1.0);
    vec4 texel = textureGrad(sheet, uv, across * shrink, down * shrink);
    return vec4(texel.rgb / max(texel.a, 1e-3), texel.a);
}
