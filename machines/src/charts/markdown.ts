import { statesIn, type Chart } from './chart.ts';
import { toMermaid } from './mermaid.ts';

const INTRODUCTION = `# The machines

Whatever has a life cycle in Reeve is an XState machine. \`reeve machines export -o markdown\` prints this page from their
definitions, and [the console](console.md) draws the same charts. A label names the event, and a guard is in brackets.
\`done\` and \`error\` are the ends of the effect that the state runs.`;

function sectionOf(chart: Chart): string[] {
  const notes = statesIn(chart.root).flatMap(({ path, description }) =>
    description ? `- \`${path}\`: ${description}.` : [],
  );
  return [`## ${chart.id}`, chart.purpose, `\`\`\`mermaid\n${toMermaid(chart)}\n\`\`\``, notes.join('\n')].filter(
    Boolean,
  );
}

/** The text of docs/machines.md. */
export function toMarkdown(charts: Chart[]): string {
  return [INTRODUCTION, ...charts.flatMap(sectionOf)].join('\n\n');
}
