// A corner of a line that is some pixels wide, with square caps.
// The position is the line's start and the normal its end. The UV is which end, and the pixels to the side.
#include <ancon/vertex.glsl>

void main() {
    Vertex v = ancon_vertex();
    vec4 start = ancon.clip_from_world * vec4(ancon_in_position, 1.0);
    vec4 end = ancon.clip_from_world * vec4(ancon_in_normal, 1.0);
    // An end behind the eye has no place on the screen, so the line is cut at the near plane first.
    float first = start.w - start.z, last = end.w - end.z;
    vec4 cut = first * last < 0.0 ? mix(start, end, first / (first - last)) : start;
    start = first < 0.0 ? cut : start;
    end = last < 0.0 ? cut : end;
    vec2 way = (end.xy * start.w - start.xy * end.w) * ancon.resolution;
    way = way == vec2(0.0) ? vec2(1.0, 0.0) : normalize(way);
    vec2 pixels = vec2(-way.y, way.x) * v.uv.y + way * (abs(v.uv.y) * (2.0 * v.uv.x - 1.0));
    vec4 place = v.uv.x > 0.5 ? end : start;
    ancon_emit(v);
    gl_Position = place + vec4(2.0 * pixels / ancon.resolution * place.w, 0.0, 0.0);
}
