// Each instance is a batch of plants, and its matrix is only its box, for culling. The mesh has a copy for each plant.
#include <ancon/vertex.glsl>

// For each plant: its position and scale; then the X and Z of its up, its turn, and a random number.
layout(std430) readonly buffer Plants { vec4 plants[]; };
uniform mat4 world_from_terrain;
uniform vec3 mesh_low;   // The mesh was squeezed into the unit cube, from this corner and size.
uniform vec3 mesh_size;
uniform vec4 wind;       // Its direction, its speed, and how far it bends a plant.
uniform float reach;     // Metres at which the last plant is gone.
uniform float variation;

void main() {
    Vertex v = ancon_vertex();
    // The second UV holds the copy's number. The tint holds the first plant of the batch, and how many it has.
    float number = v.uv2.x;
    vec2 batch = ancon_in_tint.xy;
    int at = 2 * int(batch.x + max(min(number, batch.y - 1.0), 0.0));
    vec4 foot = plants[at], pose = plants[at + 1];

    float away = distance((world_from_terrain * vec4(foot.xyz, 1.0)).xyz, ancon.camera_position) / reach;
    float grown = clamp((0.7 + 0.3 * pose.w - away) * 10.0, 0.0, 1.0) * (number < batch.y ? 1.0 : 0.0);
    vec3 up = vec3(pose.x, sqrt(max(1.0 - dot(pose.xy, pose.xy), 0.0)), pose.y);
    vec3 back = normalize(cross(vec3(cos(pose.z), 0.0, -sin(pose.z)), up));
    mat3 turn = mat3(cross(up, back), up, back);
    vec3 local = mesh_low + v.local_position * mesh_size;
    vec3 offset = turn * local;

    // Gusts roll along the wind, and each plant flutters at its own pace within them.
    float top = max(mesh_low.y + mesh_size.y, 1e-4), rise = clamp(local.y / top, 0.0, 1.0);
    float along = dot(foot.xz, wind.xy) - wind.z * TIME, aside = dot(foot.xz, vec2(-wind.y, wind.x));
    float gust = 0.35 + 0.4 * sin(0.35 * along + 1.5 * sin(0.11 * aside));
    float flutter = 0.25 * sin(TIME * (3.0 + 2.0 * pose.w) * inversesqrt(max(top * foot.w, 1.0)) + 7.0 * pose.z);
    offset.xz += wind.xy * (wind.w * top * rise * rise * (gust + flutter));

    v.position = (world_from_terrain * vec4(foot.xyz + offset * (foot.w * grown), 1.0)).xyz;
    v.normal = mat3(world_from_terrain) * (turn * ancon_in_normal);
    vec2 shade = fract(vec2(pose.w * 61.0, pose.z * 17.0)) * 2.0 - 1.0;
    v.color = vec4(ancon_in_color.rgb * exp2(variation * (shade.x + shade.y * vec3(0.7, 0.1, -0.2))), ancon_in_color.a);
    ancon_emit(v);
}
