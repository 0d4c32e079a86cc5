// Each instance is a chunk. Its matrix is only its box, for culling: vertices are placed from whole grid coordinates,
// so that two chunks give the very same position for a vertex that they share.
#include <ancon/vertex.glsl>

layout(std430) readonly buffer Heights { float heights[]; };
uniform sampler2D surface_map;
uniform mat4 world_from_grid;
uniform mat3 world_normals;
uniform vec4 page;  // Its first column and row, and its last.

const float TILE = 32.0;

void main() {
    Vertex v = ancon_vertex();
    // The tint holds the chunk's first column and row, the cells in each of its quads, and its stitched sides.
    vec2 corner = v.uv;
    int stitches = int(v.color.w);
    int sides = (corner.x == 0.0 ? 1 : 0) + (corner.x == TILE ? 2 : 0);
    int ends = (corner.y == 0.0 ? 4 : 0) + (corner.y == TILE ? 8 : 0);
    if ((stitches & sides) != 0)
        corner.y = 2.0 * floor(corner.y * 0.5);
    if ((stitches & ends) != 0)
        corner.x = 2.0 * floor(corner.x * 0.5);
    vec2 at = clamp(v.color.xy + corner * v.color.z, page.xy, page.zw);
    ivec2 texel = ivec2(at - page.xy);
    float height = heights[texel.y * (int(page.z - page.x) + 1) + texel.x];
    v.position = (world_from_grid * vec4(at.x, height, at.y, 1.0)).xyz;
#ifndef ANCON_SHADOW_PASS
    v.normal = world_normals * (texelFetch(surface_map, texel, 0).xyz * 255.0 - 128.0);
#endif
    v.uv = at;
    v.uv2 = vec2(height, 0.0);
    v.color = vec4(1.0);
    ancon_emit(v);
}
