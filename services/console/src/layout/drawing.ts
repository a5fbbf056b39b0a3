// Charts with every position worked out. The build makes them, and the page only paints them.

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface Arrow {
  source: string;
  target: string;
  points: Point[];
  label?: Box & { lines: string[] };
}

export interface Shape extends Box {
  path: string;
  kind: 'start' | 'any' | 'state' | 'compound' | 'final';
  title: string;
  /** A state's effect, or a card's substates. */
  lines: string[];
  description?: string;
  announced?: boolean;
}

export interface Drawing {
  width: number;
  height: number;
  shapes: Shape[];
  arrows: Arrow[];
}

export interface Drawings {
  /** The UpdateRequest's main states, for a wide and for a narrow screen. */
  outline: { wide: Drawing; narrow: Drawing };
  machines: { id: string; purpose: string; drawing: Drawing }[];
}

/** The height of a card above its substates, and of each of those. */
export const CARD = { head: 92, line: 24 };
export const LABEL_LINE_HEIGHT = 14;
