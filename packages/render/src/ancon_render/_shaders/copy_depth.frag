// From the engine's reversed depth to OpenGL's usual one.
in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_depths;

void main() {
    result = vec4(1.0 - texture(ancon_depths, ancon_uv).x, 0.0, 0.0, 1.0);
}
