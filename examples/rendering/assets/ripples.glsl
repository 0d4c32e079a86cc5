// Each source is an x, a z, a wavelength and a height.
layout(std430) readonly buffer Sources { vec4 sources[]; };

float ripples(vec2 place) {
    float height = 0.0;
    for (int i = 0; i < sources.length(); i++) {
        float away = distance(place, sources[i].xy);
        height += sources[i].w * sin(away / sources[i].z * 2.0 * ANCON_PI - ancon.time * 3.0) / (1.0 + away);
    }
    return height;
}
