// A renderer's own flash and emission.
#ifdef ANCON_FLASHES
uniform samplerBuffer ancon_flashes;  // For each, a colour with its weight, and then the emission.
#endif

// `color` is what the pixel would show, and `own` the surface's colour before any light.
vec4 ancon_flash(vec4 color, vec3 own) {
#ifdef ANCON_FLASHES
    int number = int(ancon_object) / 32 - 1;
    if (number >= 0) {
        vec4 flash = texelFetch(ancon_flashes, 2 * number);
        color.rgb = mix(color.rgb + own * texelFetch(ancon_flashes, 2 * number + 1).x, flash.rgb, flash.a);
#ifdef ANCON_TRANSMISSION
        ancon_lobes.transmitted *= 1.0 - flash.a;
#endif
    }
#endif
    return color;
}
