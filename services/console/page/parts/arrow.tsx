import type { ComponentChildren, JSX } from 'preact';
import type { Point } from '../../src/layout/drawing.ts';

const CORNER_RADIUS = 10;

function towards(from: Point, to: Point): string {
  const share = Math.min(CORNER_RADIUS / (Math.hypot(to.x - from.x, to.y - from.y) || 1), 0.5);
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

/** An SVG path through the points, with rounded corners. */
export function pathThrough(points: Point[]): string {
  const steps = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? 'L' : 'M'}${point.x} ${point.y}`;
    return `L${towards(point, before)}Q${point.x} ${point.y} ${towards(point, after)}`;
  });
  return steps.join('');
}

export function ArrowLine({ points, children }: { points: Point[]; children?: ComponentChildren }): JSX.Element {
  const [from = { x: 0, y: 0 }, tip = from] = points.slice(-2);
  const degrees = (Math.atan2(tip.y - from.y, tip.x - from.x) * 180) / Math.PI;
  return (
    <>
      <path class="line" d={pathThrough(points)} />
      <path class="tip" d="M0 0-7-4v8z" transform={`translate(${tip.x} ${tip.y}) rotate(${degrees})`} />
      {children}
    </>
  );
}
