// What the vertex stage hands to the fragment stage. Each costs time on a software driver, so few are kept.
#ifdef ANCON_LABELS
flat ANCON_VARYING float ancon_label;  // For captures of ids: the entity's row in the world's table.
#endif
ANCON_VARYING vec3 ancon_position;
ANCON_VARYING vec3 ancon_normal;
ANCON_VARYING vec2 ancon_uv;
ANCON_VARYING vec2 ancon_uv2;
ANCON_VARYING vec4 ancon_tangent;
flat ANCON_VARYING float ancon_receives_shadows;
ANCON_VARYING vec4 ancon_color;
#if defined(ANCON_DECALS) || defined(ANCON_FLASHES)
flat ANCON_VARYING float ancon_object;  // Its layer, plus 32 times the number of its flash, counted from 1.
#endif
