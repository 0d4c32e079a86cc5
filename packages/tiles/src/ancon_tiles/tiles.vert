// Each instance is a chunk. Each quad of its mesh finds a cell by the number in its UV.
#include <ancon/vertex.glsl>

layout(std430) readonly buffer Cells { uint cells[]; };  // One band of the map, row by row.
layout(std430) readonly buffer Tiles { vec4 tiles[]; };  // By number, in texels: offset and size; the region's corners.
uniform mat4 world_from_texels;
uniform vec4 tint;
uniform vec2 cell_size;
uniform int columns;
uniform int chunk_columns;

void main() {
    Vertex v = ancon_vertex();
    // The instance's tint holds its first column, its first row in the band, and the band's first row and length.
    int number = int(v.uv.x), down = number / chunk_columns;
    int column = int(v.color.x) + number - down * chunk_columns, row = int(v.color.y) + down;
    uint cell = 0u;
    if (column < columns && row < int(v.color.w)) cell = cells[row * columns + column];
    v.position = vec3(0.0);
    if (cell != 0u) {
        int tile = int(cell & 0x1FFFFFFFu);
        vec4 shape = tiles[2 * tile], region = tiles[2 * tile + 1];
        vec2 corner = v.local_position.xy, size = shape.zw;
        vec2 source = mix(corner, 1.0 - corner, vec2(float(cell >> 31u), float((cell >> 30u) & 1u)));
        if ((cell & 0x20000000u) != 0u) {
            source = source.yx;
            size = size.yx;
        }
        // In whole texels of the map, so that neighbours in different chunks share their corners exactly.
        vec2 foot = vec2(float(column), float(row + 1) + v.color.z) * cell_size + shape.xy;
        v.position = (world_from_texels * vec4(foot + (corner - vec2(0.0, 1.0)) * size, 0.0, 1.0)).xyz;
        v.uv = mix(region.xy, region.zw, source);
        v.tangent = region;
        v.color = tint;
    }
    ancon_emit(v);
}
