#include <ancon/vertex.glsl>

#ifdef ANCON_VOLUME
out float ancon_depth_scale;  // What the entity's scale does to a length at right angles to the surface.
#endif

void main() {
    Vertex v = ancon_vertex();
#ifdef ANCON_VOLUME
    ancon_depth_scale = abs(determinant(mat3(v.matrix))) * length(ancon_in_normal) / max(length(v.normal), 1e-30);
#endif
    ancon_emit(v);
}
