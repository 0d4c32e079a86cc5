// A mesh's ordinary attributes, put to the uses that sheet.py gives them.
#include <ancon/vertex.glsl>

out vec4 ui_places;       // On the canvas, and from the middle of the shape.
out vec2 ui_uv;
flat out vec4 ui_shape;   // Its kind, two numbers that the kind explains, and the part of a turn that shows.
flat out vec4 ui_clip;
flat out vec4 ui_color;

void main() {
    ui_places = vec4(ancon_in_position.xy, ancon_in_uv2);
    ui_uv = ancon_in_uv;
    ui_shape = vec4(ancon_in_normal, ancon_in_position.z);
    ui_clip = ancon_in_tangent;
    ui_color = ancon_in_color;
    gl_Position = ancon.clip_from_world * vec4(ancon_in_matrix * vec4(ancon_in_position.xy, 0.0, 1.0), 1.0);
}
