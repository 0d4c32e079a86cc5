// For vertex stages in the normals pass: how far a vertex has moved since the last picture. See motion.py.
uniform samplerBuffer ancon_previous;
out vec3 ancon_was;        // In the last picture's clip space, as x, y and w.
out vec3 ancon_would_be;   // The same position, if the vertex had not moved.
vec3 ancon_moved = vec3(0.0);

#ifdef ANCON_SKINNED
mat3x4 ancon_previous_bones(vec4 joints, vec4 weights, int first) {
    mat3x4 rows = mat3x4(0.0);
    for (int i = 0; i < 4; i++) {
        int at = first + 3 * int(joints[i]);
        mat3x4 bone = mat3x4(
            texelFetch(ancon_previous, at), texelFetch(ancon_previous, at + 1), texelFetch(ancon_previous, at + 2));
        rows += bone * weights[i];
    }
    return rows;
}
#endif

mat4 ancon_previous_matrix(int at) {
    return mat4(texelFetch(ancon_previous, at), texelFetch(ancon_previous, at + 1),
        texelFetch(ancon_previous, at + 2), texelFetch(ancon_previous, at + 3));
}

// `position` is in the world, before a custom shader has changed it.
void ancon_find_motion(vec3 position) {
    if (ancon_in_extras.x < 0.0) {
        int at = int(-ancon_in_extras.x);
        vec4 sections = texelFetch(ancon_previous, 4), starts = texelFetch(ancon_previous, at + 4);
        vec4 place = vec4(ancon_in_position, 1.0);
#ifdef ANCON_BLEND_SHAPES
        int shapes = int(texelFetch(ancon_blend_shapes, 0).x);
        for (int shape = 0; shape < shapes; shape++) {
            int number = int(starts.z) + shape;
            float weight = texelFetch(ancon_previous, int(sections.y) + (number >> 2))[number & 3];
            if (weight != 0.0)
                place.xyz += weight * texelFetch(ancon_blend_shapes, 1 + 2 * (gl_VertexID * shapes + shape)).xyz;
        }
#endif
#ifdef ANCON_SKINNED
        int first = int(sections.x) + 3 * int(starts.y);
        mat3x4 rows = ancon_previous_bones(ancon_in_joints, ancon_in_weights, first);
#ifdef ANCON_MORE_JOINTS
        rows += ancon_previous_bones(ancon_in_more_joints, ancon_in_more_weights, first);
#endif
        ancon_moved = position - place * rows;
#else
        ancon_moved = position - (ancon_previous_matrix(at) * place).xyz;
#endif
    }
}

void ancon_emit_motion(vec3 position) {
    ancon_was = vec3(0.0, 0.0, 1.0);
    ancon_would_be = ancon_was;
    if (ancon_in_extras.x < 0.0) {
        mat4 clip = ancon_previous_matrix(0);
        ancon_was = (clip * vec4(position - ancon_moved, 1.0)).xyw;
        ancon_would_be = (clip * vec4(position, 1.0)).xyw;
    }
}
