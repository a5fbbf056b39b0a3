import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { LABEL_LINE_HEIGHT, type Arrow, type Drawing, type Shape } from '../../src/layout/drawing.ts';
import type { Frame } from '../../src/protocol.ts';
import { count } from '../format.ts';
import { ArrowLine } from './arrow.tsx';
import { toneOf } from './state-badge.tsx';

function State({
  shape,
  counts,
  onPoint,
}: {
  shape: Shape;
  counts?: Frame['counts'];
  onPoint: (path?: string) => void;
}): JSX.Element {
  const { path, kind, title, lines, description, announced, x, y, width, height } = shape;
  if (kind === 'start') return <circle class="start" cx={x + 6} cy={y + 6} r="6" />;
  const live = counts && toneOf(path) && (announced || !path.includes('.'));
  return (
    <g
      class={`state ${kind}`}
      data-state={path}
      data-tone={live ? toneOf(path) : undefined}
      transform={`translate(${x} ${y})`}
      onPointerEnter={() => onPoint(path)}
      onPointerLeave={() => onPoint()}
    >
      <title>{description ?? path}</title>
      <rect width={width} height={height} rx="8" />
      {kind === 'final' && <rect x="3" y="3" width={width - 6} height={height - 6} rx="5" />}
      <text class="title" x="14" y="22">
        {title}
        {live && <tspan dx="10">{count(counts[path])}</tspan>}
      </text>
      <text class="effect" x="14" y="38">
        {lines[0]}
      </text>
    </g>
  );
}

function Label({ label: { x, y, width, height, lines } }: { label: NonNullable<Arrow['label']> }): JSX.Element {
  return (
    <g transform={`translate(${x} ${y})`}>
      <rect width={width} height={height} rx="5" />
      {lines.map((line, index) => (
        <text x={width / 2} y={(index + 1) * LABEL_LINE_HEIGHT}>
          {line}
        </text>
      ))}
    </g>
  );
}

/** A whole machine. Pointing at a state picks out its transitions. */
export function Statechart({
  drawing,
  name,
  counts,
}: {
  drawing: Drawing;
  name: string;
  counts?: Frame['counts'];
}): JSX.Element {
  const { width, height, shapes, arrows } = drawing;
  const [pointed, setPointed] = useState<string>();
  const [zoomed, setZoomed] = useState(false);
  return (
    <div class="canvas scrolls" tabIndex={0} data-zoomed={zoomed}>
      <button onClick={() => setZoomed(!zoomed)}>{zoomed ? 'Fit' : 'Zoom in'}</button>
      <svg
        class="statechart"
        viewBox={`0 0 ${width} ${height}`}
        style={{ '--width': `${width}px` }}
        role="img"
        aria-label={`The states of ${name}`}
      >
        {shapes.map((shape) => (
          <State shape={shape} counts={counts} onPoint={setPointed} />
        ))}
        {arrows.map(({ source, target, points, label }) => (
          <g class="transition" data-tone={pointed === source || pointed === target ? 'accent' : undefined}>
            <ArrowLine points={points}>{label && <Label label={label} />}</ArrowLine>
          </g>
        ))}
      </svg>
    </div>
  );
}
