/** The daemon's colour map, which it serves as colours.js: 256 of red, green and blue. */
export const colours: [number, number, number][];
