import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { CARD, type Arrow, type Drawing, type Shape } from '../../src/layout/drawing.ts';
import { moveName, type Frame } from '../../src/protocol.ts';
import { outline } from '../drawings.ts';
import { count, substateName } from '../format.ts';
import { linkTo } from '../route.ts';
import { ArrowLine, pathThrough } from './arrow.tsx';

const MOST_DOTS = 5;
const TRAVEL_MS = 900;
const FRAME_MS = 500;
const compact = new Intl.NumberFormat('en', { notation: 'compact' });

function Card({ shape, counts }: { shape: Shape; counts: Frame['counts'] }): JSX.Element {
  const { path, title, lines, x, y, width, height } = shape;
  return (
    <g class="card" data-tone={path} data-empty={!counts[path]} transform={`translate(${x} ${y})`}>
      <a href={linkTo({ view: 'requests', state: path })} aria-label={`${title}: ${count(counts[path])}`}>
        <rect width={width} height={height} rx="12" />
        <circle cx="20" cy="25" r="4" />
        <text class="title" x="31" y="30">
          {title}
        </text>
        <text class="total" x="15" y="70">
          {count(counts[path])}
        </text>
      </a>
      {lines.length > 0 && <path class="rule" d={`M0 ${CARD.head - 4}h${width}`} />}
      {lines.map((state, index) => (
        <a class="substate" href={linkTo({ view: 'requests', state })} data-empty={!counts[state]}>
          <text x="16" y={CARD.head + 20 + index * CARD.line}>
            {substateName(state)}
          </text>
          <text class="figure" x={width - 16} y={CARD.head + 20 + index * CARD.line}>
            {count(counts[state])}
          </text>
        </a>
      ))}
    </g>
  );
}

/** Each frame sends a dot along the arrow for each request that has moved, up to a few. */
function Transition({ arrow, frame }: { arrow: Arrow; frame: Frame }): JSX.Element {
  const { source, target, points, label } = arrow;
  const name = moveName(source, target);
  const moves = frame.moves[name] ?? 0;
  const lane = useRef<SVGGElement>(null);
  useEffect(() => {
    const dots = matchMedia('(prefers-reduced-motion)').matches ? 0 : Math.min(frame.newMoves[name] ?? 0, MOST_DOTS);
    for (let index = 0; index < dots; index++) {
      const dot = document.createElementNS('http://www.w3.org/2000/svg', 'circle');
      dot.style.offsetPath = `path('${pathThrough(points)}')`;
      dot.setAttribute('r', '4');
      lane.current?.append(dot);
      const timing = { duration: TRAVEL_MS, delay: (index * FRAME_MS) / dots, easing: 'ease-in-out' };
      dot.animate({ offsetDistance: ['0%', '100%'], opacity: [1, 1] }, timing).onfinish = () => dot.remove();
    }
  }, [frame]);
  return (
    <g class="transition" data-move={name} data-tone={moves > 0 ? target : undefined}>
      <title>{`${source} to ${target}: ${count(moves)} in the last five minutes`}</title>
      <ArrowLine points={points} />
      <g class="dots" ref={lane} />
      {label && moves > 0 && (
        <g transform={`translate(${label.x} ${label.y})`}>
          <rect width={label.width} height={label.height} rx="10" />
          <text x={label.width / 2} y="14">
            {compact.format(moves)}
          </text>
        </g>
      )}
    </g>
  );
}

function Outline({ drawing, size, frame }: { drawing: Drawing; size: string; frame: Frame }): JSX.Element {
  return (
    <svg
      class={`flow ${size}`}
      viewBox={`0 0 ${drawing.width} ${drawing.height}`}
      role="group"
      aria-label="Requests by state"
    >
      {drawing.arrows.map((arrow) => (
        <Transition arrow={arrow} frame={frame} />
      ))}
      {drawing.shapes.map((shape) =>
        shape.kind === 'start' ? (
          <circle class="start" cx={shape.x + 6} cy={shape.y + 6} r="6" />
        ) : (
          <Card shape={shape} counts={frame.counts} />
        ),
      )}
    </svg>
  );
}

/** The UpdateRequest's main states, with how many requests are in each and how they move. */
export function Flow({ frame }: { frame: Frame }): JSX.Element {
  const size = matchMedia('(width < 760px)').matches ? 'narrow' : 'wide';
  return (
    <div class="canvas">
      <Outline key={size} drawing={outline[size]} size={size} frame={frame} />
    </div>
  );
}
