// A solid shadow caster leaves only its depth.
void main() {}
