// One triangle over the whole viewport, on the far plane.
out vec2 ancon_uv;  // (0, 0) is the top left.

void main() {
    ancon_uv = vec2(gl_VertexID >> 1, gl_VertexID & 1) * 2.0;
    gl_Position = vec4(ancon_uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
}
