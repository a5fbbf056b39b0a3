import { Argument, Option, type Command } from 'commander';
import { addClusterOptions } from '../cluster-options.ts';

export interface RequestFlags {
  namespace?: string;
  allNamespaces?: boolean;
  policy?: string;
  state?: string;
  all?: boolean;
  output?: 'json' | 'yaml' | 'wide' | 'name';
}

/** The name by which completion knows an argument that takes requests. */
export const REQUEST_ARGUMENT = 'id';

const STORED_STATES = ['pending', 'failed', 'backoff', 'parked'];

function addFilters(command: Command, states: string[]): Command {
  return command
    .option('-n, --namespace <name>', "The trigger's namespace; the context's if left out")
    .option('-A, --all-namespaces', 'Every namespace, and triggers that are in none')
    .option('--policy <name>', 'Only this policy, as `list` names it: NAME, NAMESPACE/NAME, gpol:NAME and so on')
    .addOption(new Option('--state <state>', 'Only requests in this state').choices(states));
}

const output = (...formats: string[]): Option => new Option('-o, --output <format>', 'Output format').choices(formats);

export function addRequestsCommand(program: Command): void {
  const requests = program
    .command('requests')
    .description('See, retry and drop the background work that is waiting or failing');
  const add = (name: string, description: string): Command =>
    addClusterOptions(requests.command(name).description(description));
  const about = "a request's id, or its key as in the logs";

  const list = add('list', 'List the requests that are not done, the failing ones first');
  addFilters(list, STORED_STATES)
    .addOption(output('json', 'yaml', 'wide', 'name'))
    .action(async () => (await import('./list.ts')).listRequests(list));

  const show = add('show', 'Show one request: its messages, its failure and its outputs');
  show
    .argument(`<${REQUEST_ARGUMENT}>`, about)
    .option('-n, --namespace <name>', 'Not needed: an id is unique in the cluster')
    .addOption(output('json', 'yaml'))
    .action(async (id: string) => (await import('./show.ts')).showRequest(id, show));

  const watch = add('watch', 'Print transitions as they happen');
  addFilters(watch, [...STORED_STATES, 'processing', 'completed'])
    .addOption(output('json', 'yaml', 'wide'))
    .action(async () => (await import('./watch.ts')).watchRequests(watch));

  const changes = { retry: 'Run failing requests now', drop: 'Give up on requests: their work is not done' };
  for (const verb of ['retry', 'drop'] as const) {
    const change = add(verb, changes[verb]);
    addFilters(change.addArgument(new Argument(`[${REQUEST_ARGUMENT}...]`, about)), STORED_STATES)
      .option('--all', 'Every request that `list` shows with these flags')
      .action(async (ids: string[]) => (await import('./change.ts')).changeRequests(verb, ids, change));
  }
}
