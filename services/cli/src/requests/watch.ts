import {
  namespaceOfRequest,
  parseTransition,
  policyToken,
  requestId,
  requestKey,
  TRANSITIONS_PREFIX,
  type Transition,
} from '@reeve/requests';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import { printData, printLines } from '../output.ts';
import { printable, printableJson } from '../printable.ts';
import { transitionLines } from '../transition-lines.ts';
import type { RequestFlags } from './command.ts';
import { selectionOf, type Selection } from './selection.ts';

/** `--state` names either part of a state such as `Failed.parked`. */
function isSelected({ trigger, state }: Transition, selection: Selection): boolean {
  if (selection.namespace && namespaceOfRequest(trigger) !== selection.namespace) return false;
  return !selection.state || state.toLowerCase().split('.').includes(selection.state);
}

function print(transition: Transition, output: RequestFlags['output']): void {
  const request = requestId(requestKey(transition));
  if (output === 'json') return console.log(printableJson({ request, ...transition }));
  if (output === 'yaml') {
    console.log('---');
    return printData({ request, ...transition }, output);
  }
  const [first, ...writes] = transitionLines(transition);
  const more = output === 'wide' ? `  worker=${transition.worker} log-id=${transition.id}` : '';
  printLines([`${request}${first}${more}`, ...writes.map((line) => ' '.repeat(request.length) + line)]);
}

/** Runs until a signal comes, or until whatever reads its output has gone. */
export function watchRequests(command: Command): Promise<void> {
  const flags = command.opts<RequestFlags>();
  return withInstallation(command, async (installation) => {
    const selection = selectionOf(flags, installation);
    const bus = await installation.connect('reader', (problem) => console.error(`reeve: ${printable(problem)}`));
    const stopping = new AbortController();
    for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stopping.abort());
    process.stdout.on('error', () => stopping.abort());
    const receive = (text: string): void => {
      const transition = parseTransition(text);
      if (transition && isSelected(transition, selection)) print(transition, flags.output);
    };
    const subject = `${TRANSITIONS_PREFIX}.${selection.policy ? policyToken(selection.policy) : '*'}.>`;
    const where = selection.namespace ? `the namespace ${JSON.stringify(selection.namespace)}` : 'every namespace';
    console.error(`Watching ${where}. Times are UTC. Ctrl-C stops.`);
    await bus.listen(subject, receive, stopping.signal);
  });
}
