// For vertex stages:  Vertex v = ancon_vertex();  change v;  ancon_emit(v);
#include <ancon/view.glsl>
#define ANCON_VARYING out
#include <ancon/varyings.glsl>

layout(location = 0) in vec3 ancon_in_position;
layout(location = 1) in vec3 ancon_in_normal;
layout(location = 2) in vec2 ancon_in_uv;
layout(location = 3) in vec2 ancon_in_uv2;
layout(location = 4) in vec4 ancon_in_tangent;
layout(location = 5) in vec4 ancon_in_color;
layout(location = 6) in vec4 ancon_in_joints;
layout(location = 7) in vec4 ancon_in_weights;
layout(location = 8) in vec4 ancon_in_more_joints;
layout(location = 9) in vec4 ancon_in_more_weights;
layout(location = 10) in mat4x3 ancon_in_matrix;
layout(location = 14) in vec4 ancon_in_tint;
layout(location = 15) in vec4 ancon_in_extras;  // Receives shadows; first bone; first blend weight; `ancon_object`.

struct Vertex {
    vec3 position;        // In the world, skinned and blended.
    vec3 normal;          // In the world; not of unit length.
    vec4 tangent;
    vec2 uv;
    vec2 uv2;
    vec4 color;           // Linear: the vertex's times the object's tint.
    vec3 local_position;  // In the mesh.
    mat4x3 matrix;        // From the mesh to the world.
};

#ifdef ANCON_SKINNED
uniform samplerBuffer ancon_palette;

mat3x4 ancon_bones(vec4 joints, vec4 weights) {
    mat3x4 rows = mat3x4(0.0);
    for (int i = 0; i < 4; i++) {
        int at = 3 * int(ancon_in_extras.y + joints[i]);
        mat3x4 bone = mat3x4(
            texelFetch(ancon_palette, at), texelFetch(ancon_palette, at + 1), texelFetch(ancon_palette, at + 2));
        rows += bone * weights[i];
    }
    return rows;
}
#endif

#ifdef ANCON_BLEND_SHAPES
uniform samplerBuffer ancon_blend_weights;
uniform samplerBuffer ancon_blend_shapes;  // Their count, then by vertex and shape.

void ancon_blend(inout vec3 position, inout vec3 normal) {
    int shapes = int(texelFetch(ancon_blend_shapes, 0).x);
    for (int shape = 0; shape < shapes; shape++) {
        int number = int(ancon_in_extras.z) + shape;
        float weight = texelFetch(ancon_blend_weights, number >> 2)[number & 3];
        if (weight != 0.0) {
            int at = 1 + 2 * (gl_VertexID * shapes + shape);
            position += weight * texelFetch(ancon_blend_shapes, at).xyz;
            normal += weight * texelFetch(ancon_blend_shapes, at + 1).xyz;
        }
    }
}
#endif

#if defined(ANCON_NORMALS_PASS) && !defined(ANCON_LABELS)
#include <ancon/motion.glsl>
#endif

Vertex ancon_vertex() {
    Vertex v = Vertex(
        vec3(0.0), ancon_in_normal, vec4(0.0), vec2(0.0), vec2(0.0), ancon_in_tint, ancon_in_position, ancon_in_matrix);
#ifdef ANCON_BLEND_SHAPES
    ancon_blend(v.local_position, v.normal);
#endif
#ifdef ANCON_SKINNED
    mat3x4 rows = ancon_bones(ancon_in_joints, ancon_in_weights);
#ifdef ANCON_MORE_JOINTS
    rows += ancon_bones(ancon_in_more_joints, ancon_in_more_weights);
#endif
    v.matrix = transpose(rows);
#endif
    // The cofactors turn normals as the inverse transpose would, with no division.
    mat3 m = mat3(v.matrix);
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float handedness = dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    v.position = v.matrix * vec4(v.local_position, 1.0);
    v.normal = cofactors * v.normal * handedness;
#if defined(ANCON_NORMALS_PASS) && !defined(ANCON_LABELS)
    ancon_find_motion(v.position);
#endif
#ifdef ANCON_TANGENTS
    v.tangent = vec4(m * ancon_in_tangent.xyz, ancon_in_tangent.w * handedness);
#endif
#ifdef ANCON_UVS
    v.uv = ancon_in_uv;
#endif
#ifdef ANCON_UVS2
    v.uv2 = ancon_in_uv2;
#endif
#ifdef ANCON_COLORS
    v.color *= ancon_in_color;
#endif
    return v;
}

void ancon_emit(Vertex v) {
    ancon_position = v.position;
    ancon_normal = v.normal;
    ancon_tangent = v.tangent;
    ancon_uv = v.uv;
    ancon_uv2 = v.uv2;
    ancon_color = v.color;
    ancon_receives_shadows = ancon_in_extras.x;
#ifdef ANCON_POINT_SIZES
    gl_PointSize = ancon_in_tangent.x;
#endif
#if defined(ANCON_DECALS) || defined(ANCON_FLASHES)
    ancon_object = ancon_in_extras.w;
#endif
#if defined(ANCON_NORMALS_PASS) && !defined(ANCON_LABELS)
    ancon_emit_motion(v.position);
#endif
    gl_Position = ancon.clip_from_world * vec4(v.position, 1.0);
#ifdef ANCON_LABELS
    ancon_receives_shadows = step(0.0, ancon_in_extras.x);
    ancon_label = abs(ancon_in_extras.x) - 1.0;
#endif
}
