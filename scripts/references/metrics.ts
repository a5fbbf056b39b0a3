import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parseYaml } from '@reeve/yaml';
import ts from 'typescript';
import * as z from 'zod';
import { code, table } from './table.ts';

type Declaration = { source: string; name: string; type: string; help: string; labels: string[] };

const alertsSchema = z.object({
  groups: z.array(
    z.object({
      rules: z.array(
        z.object({
          alert: z.string(),
          for: z.string().optional(),
          labels: z.object({ severity: z.string() }),
          annotations: z.object({ summary: z.string(), description: z.string() }),
        }),
      ),
    }),
  ),
});

/** Calls such as `metrics.counter('name', 'help', ['label'])`. A metric is declared beside the code that moves it. */
function declarationsIn(root: string, file: string): Declaration[] {
  const [top, folder = ''] = path.relative(root, file).split(path.sep);
  const found: Declaration[] = [];
  const literal = (node: ts.Node | undefined): string => {
    if (node && ts.isStringLiteralLike(node)) return node.text;
    throw new Error(`${file}: a metric's name, help and labels must be written out, for the reference to list them`);
  };
  const visit = (node: ts.Node): void => {
    if (ts.isCallExpression(node)) {
      const [, type] =
        /\bmetrics\s*\.(?:bound)?(counter|gauge|histogram)$/.exec(node.expression.getText().toLowerCase()) ?? [];
      const [name, help, list] = node.arguments;
      if (type) {
        const labels = (list && ts.isArrayLiteralExpression(list) ? list.elements : list ? [list] : []).map(literal);
        const source = top === 'services' ? code(folder) : 'Any service';
        found.push({ source, type, labels, name: literal(name), help: literal(help) });
      }
    }
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, readFileSync(file, 'utf8'), ts.ScriptTarget.Latest, true));
  return found;
}

export function metricsPage(root: string): string {
  const files = ts.sys.readDirectory(
    root,
    ['.ts'],
    ['**/*.test.ts'],
    ['services/*/src', 'shared/*/src', 'machines/src'],
  );
  const metrics = files.flatMap((file) => declarationsIn(root, file)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const sections = [...new Set(metrics.map(({ source }) => source))].sort().map((source) => {
    const rows = metrics
      .filter((each) => each.source === source)
      .map(({ name, type, labels, help }) => [code(`reeve_${name}`), type, labels.map(code).join(', '), help]);
    return `## ${source}\n\n${table(['Metric', 'Type', 'Labels', 'Meaning'], rows)}`;
  });
  const alerts = alertsSchema
    .parse(parseYaml(readFileSync(path.join(root, 'deploy/alerts/reeve.yaml'), 'utf8')))
    .groups.flatMap(({ rules }) => rules)
    .map(({ alert, labels, annotations, for: delay }) => [
      code(alert),
      labels.severity,
      delay ?? '',
      `${annotations.summary}. ${annotations.description}`,
    ]);
  return `# Metrics

\`\`\`sh
curl -s localhost:8080/metrics | grep ^reeve_backlog
\`\`\`

Each service serves \`/metrics\` on \`--http-port\`, with Node's own \`process_*\` and \`nodejs_*\` metrics besides those below. Only
[Kyverno's six metrics](admission.md#metrics) and those of cleanup have labels that name a policy or a namespace, and none names an object.

The prefix \`reeve\` follows \`--install-name\`, or \`--metric-prefix\`. The [dashboard](../deploy/dashboards/reeve.json) and the
[alert rules](../deploy/alerts/reeve.yaml) name it, and assume one installation for each Prometheus.

${sections.join('\n\n')}

## Alerts

${table(['Alert', 'Severity', 'After', 'Meaning'], alerts)}
`;
}
