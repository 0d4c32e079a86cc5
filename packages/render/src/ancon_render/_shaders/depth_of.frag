// A depth image as colours. Of several samples, the first stands for the pixel.
layout(location = 0) out vec4 result;
#ifdef SAMPLES
uniform sampler2DMS ancon_depths;
#else
uniform sampler2D ancon_depths;
#endif

void main() {
    result = vec4(texelFetch(ancon_depths, ivec2(gl_FragCoord.xy), 0).x, 0.0, 0.0, 1.0);
}
