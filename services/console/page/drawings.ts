import type { Drawings } from '../src/layout/drawing.ts';

/** Filled in by the build. */
declare const DRAWINGS: Drawings;

export const { outline, machines } = DRAWINGS;
