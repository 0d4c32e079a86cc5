in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_picture;

void main() {
#ifdef BOTTOM_UP
    result = texture(ancon_picture, vec2(ancon_uv.x, 1.0 - ancon_uv.y));
#elif defined(NEAREST)
    result = texelFetch(ancon_picture, ivec2(ancon_uv * vec2(textureSize(ancon_picture, 0))), 0);
#else
    result = texture(ancon_picture, ancon_uv);
#endif
#ifdef PREMULTIPLY
    result.rgb *= result.a;
#endif
}
