// What auto exposure multiplies the light by. It never leaves the GPU.
#ifdef METERED
uniform sampler2D metering;

float metered() {
    return exp2(texelFetch(metering, ivec2(0), 0).x);
}
#else
float metered() {
    return 1.0;
}
#endif
