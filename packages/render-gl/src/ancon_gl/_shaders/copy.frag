in vec2 ancon_uv;
layout(location = 0) out vec4 result;
layout(binding = 0) uniform sampler2D source;

void main() {
#ifdef BOTTOM_UP
    result = texture(source, vec2(ancon_uv.x, 1.0 - ancon_uv.y));
#else
    result = texture(source, ancon_uv);
#endif
}
