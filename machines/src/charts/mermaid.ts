import type { Chart, ChartState } from './chart.ts';

const idOf = (path: string): string => path.replaceAll('.', '_') || 'any_state';
const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

function contentsOf({ initial = '', children }: ChartState): string[] {
  const declarations = children.flatMap((child) => {
    const declaration = `state "${child.key}" as ${idOf(child.path)}`;
    if (child.children.length > 0) return [`${declaration} {`, ...indented(contentsOf(child)), '}'];
    return child.final ? [declaration, `${idOf(child.path)} --> [*]`] : [declaration];
  });
  return [...declarations, `[*] --> ${idOf(initial)}`];
}

/** A `stateDiagram-v2`. Transitions that only run actions are left out. */
export function toMermaid({ id, root, transitions }: Chart): string {
  const arrows = transitions.flatMap(({ source, target, label }) =>
    target === undefined ? [] : `${idOf(source)} --> ${idOf(target)}${label && `: ${label}`}`,
  );
  const fromAnyState = transitions.some(({ source, target }) => source === '' && target !== undefined);
  const lines = [...contentsOf(root), ...(fromAnyState ? [`state "any state" as ${idOf('')}`] : []), ...arrows];
  return ['---', `title: ${id}`, '---', 'stateDiagram-v2', ...indented(lines)].join('\n');
}
