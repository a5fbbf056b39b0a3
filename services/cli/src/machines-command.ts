import { SettingError } from '@reeve/runtime';
import { Option, type Command } from 'commander';

const FORMATS = ['mermaid', 'json', 'markdown'] as const;

async function exportMachines(
  name: string | undefined,
  { output }: { output: (typeof FORMATS)[number] },
): Promise<void> {
  const { charts, toMarkdown, toMermaid, toStately } = await import('@reeve/machines');
  const all = charts();
  const plain = (text: string): string => text.replaceAll('-', '').toLowerCase();
  const chosen = name === undefined ? all : all.filter(({ id }) => plain(id) === plain(name));
  if (chosen.length === 0) {
    throw new SettingError(
      `there is no machine ${JSON.stringify(name)}: choose from ${all.map(({ id }) => id).join(', ')}`,
    );
  }
  const configs = chosen.map(toStately);
  const writers = {
    mermaid: () => chosen.map(toMermaid).join('\n\n'),
    json: () => JSON.stringify(name === undefined ? configs : configs[0], undefined, 2),
    markdown: () => toMarkdown(chosen),
  };
  console.log(writers[output]());
}

export function addMachinesCommand(program: Command): void {
  program
    .command('machines')
    .description("Reeve's state machines")
    .command('export')
    .description(
      "Print the machines as Mermaid diagrams, as JSON for Stately's visualizer, or as a page of documentation",
    )
    .argument('[machine]', 'one machine, such as UpdateRequest; all of them if left out')
    .addOption(new Option('-o, --output <format>', 'What to print').choices(FORMATS).default('mermaid'))
    .action(exportMachines);
}
