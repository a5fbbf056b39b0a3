import { SERVICES } from '@reeve/cli';
import { flagOf, variableOf, type Setting } from '@reeve/runtime';
import { code, table } from './table.ts';

function row([key, { placeholder, alias, default: fallback, description }]: [string, Setting<unknown>]): string[] {
  const variables = [variableOf(key), ...(alias ? [alias] : [])].map(code).join(', ');
  return [code(`${flagOf(key)} <${placeholder}>`), variables, code(fallback), description];
}

/** Each setting appears once, under the services that have it. */
export async function settingsPage(): Promise<string> {
  const services = await Promise.all(Object.values(SERVICES).map(async (load) => (await load()).service));
  const sections = new Map<string, Map<string, Setting<unknown>>>([['Every service', new Map()]]);
  for (const [key, setting] of services.flatMap(({ settings }) => Object.entries(settings))) {
    const owners = services.filter(({ settings }) => settings[key] === setting).map(({ name }) => name);
    const title = owners.length === services.length ? 'Every service' : owners.map(code).join(', ');
    sections.set(title, (sections.get(title) ?? new Map()).set(key, setting));
  }
  const tables = [...sections].map(
    ([title, settings]) =>
      `## ${title}\n\n${table(['Flag', 'Variable', 'Default', 'Meaning'], [...settings].map(row))}`,
  );
  return `# Settings

\`\`\`sh
reeve run worker --live-concurrency 32
REEVE_LIVE_CONCURRENCY=32 reeve run worker
\`\`\`

A flag wins over its variable, and that over the default. An empty value is a value. Durations are written as in Go, such
as \`90s\` or \`1h30m\`. INSTALL stands for the value of \`--install-name\`. \`reeve run all\` takes every setting but those of \`advisory\`, which it does not run.

${tables.join('\n\n')}
`;
}
