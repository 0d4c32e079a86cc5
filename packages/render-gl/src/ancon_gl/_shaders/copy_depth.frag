// From the engine's reversed depth to OpenGL's usual one.
in vec2 ancon_uv;
layout(binding = 0) uniform sampler2D source;

void main() {
    gl_FragDepth = 1.0 - texture(source, ancon_uv).x;
}
