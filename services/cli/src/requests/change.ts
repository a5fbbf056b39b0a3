import { RequestInspector } from '@reeve/requests';
import { messageOf, SettingError, Slots } from '@reeve/runtime';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import { counted, printLines } from '../output.ts';
import { printable } from '../printable.ts';
import type { RequestFlags } from './command.ts';
import { select, selectionOf } from './selection.ts';
import { notFound } from './show.ts';

const AT_A_TIME = 16;

const DROP_CAVEAT = 'What a worker already holds, queued or running, may still run and write.';

type Verb = 'retry' | 'drop';

function checkUsage(ids: string[], { all = false, policy, state }: RequestFlags): void {
  if (all === ids.length > 0) throw new SettingError('name the requests by their ids, or pass --all, but not both');
  if (!all && (policy !== undefined || state)) throw new SettingError('--policy and --state go with --all');
}

async function requireNamespace(inspector: RequestInspector, name: string, namespace: string): Promise<void> {
  const request = await inspector.show(name);
  if (request?.namespace !== namespace)
    throw new Error(`the namespace ${JSON.stringify(namespace)} has no such request`);
}

/** Says what became of the request, and rejects if there is none. */
async function change(inspector: RequestInspector, verb: Verb, name: string): Promise<string> {
  const messages = await inspector[verb](name);
  if (messages > 0) return verb === 'retry' ? 'is due now' : `dropped (${counted(messages, 'message')})`;
  const request = await inspector.show(name);
  if (!request) throw notFound(name);
  return request.state === 'completed' ? 'has completed' : `is ${request.state}, and was left as it is`;
}

/** One request that cannot be changed holds up no other, and makes the exit code 1. */
export function changeRequests(verb: Verb, ids: string[], command: Command): Promise<void> {
  const flags = command.opts<RequestFlags>();
  checkUsage(ids, flags);
  return withInstallation(command, async (installation) => {
    const selection = selectionOf(flags, installation);
    const inspector = new RequestInspector(await installation.connect('operator'));
    const listed = flags.all ? await select(inspector, selection) : [];
    const targets = [
      ...[...new Set(ids)].map((id) => ({ id, key: id })),
      ...listed.filter(({ state }) => verb === 'drop' || state !== 'pending'),
    ];
    // The context's namespace does not confine an id: only one that was asked for does.
    const namespace = flags.namespace && !flags.all ? selection.namespace : undefined;
    const slots = new Slots(AT_A_TIME);
    const attempt = async ({ id, key }: { id: string; key: string }): Promise<void> => {
      try {
        if (namespace) await requireNamespace(inspector, key, namespace);
        printLines([`request ${id} ${await change(inspector, verb, key)}`]);
      } catch (error) {
        console.error(printable(`reeve: cannot ${verb} ${id}: ${messageOf(error)}`));
        process.exitCode = 1;
      }
    };
    await Promise.all(targets.map((target) => slots.run(() => attempt(target))));
    if (verb === 'drop' && targets.length > 0) console.error(DROP_CAVEAT);
  });
}
