import { RequestInspector, type RequestSummary } from '@reeve/requests';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import { printData, printLines, roughly, tableLines } from '../output.ts';
import type { RequestFlags } from './command.ts';
import { explainPauses } from './held.ts';
import { policyName, select, selectionOf } from './selection.ts';

const SHORT_ERROR_LENGTH = 100;

type Columns = Record<string, (request: RequestSummary) => string | number | undefined>;

const shorten = (text: string): string =>
  text.length > SHORT_ERROR_LENGTH ? `${text.slice(0, SHORT_ERROR_LENGTH - 3)}...` : text;

function columnsFor({ allNamespaces, output }: RequestFlags, now: number): Columns {
  const wide: Columns = {
    SHARD: ({ shard }) => shard,
    LANES: ({ lanes }) => lanes.join(),
    CAUSES: ({ causes }) => causes.join(),
    MESSAGES: ({ messages }) => messages,
  };
  return {
    ...(allNamespaces && { NAMESPACE: ({ namespace }) => namespace }),
    ID: ({ id }) => id,
    POLICY: ({ policy }) => policyName(policy),
    TRIGGER: ({ trigger }) => `${trigger.kind}/${trigger.name}`,
    STATE: ({ state }) => state,
    ATTEMPTS: ({ failure }) => failure?.attempts,
    FAILING: ({ failure }) => failure && roughly(now - Date.parse(failure.since)),
    NEXT: ({ failure }) => failure && roughly(Date.parse(failure.nextAttempt) - now),
    ...(output === 'wide' && wide),
    ERROR: ({ failure }) => failure && (output === 'wide' ? failure.error : shorten(failure.error)),
  };
}

export function listRequests(command: Command): Promise<void> {
  const flags = command.opts<RequestFlags>();
  return withInstallation(command, async (installation) => {
    const selection = selectionOf(flags, installation);
    const items = await select(new RequestInspector(await installation.connect('reader')), selection);
    if (flags.output === 'json' || flags.output === 'yaml') return printData({ items }, flags.output);
    if (flags.output === 'name' || items.length === 0) return printLines(items.map(({ id }) => id));
    const columns = columnsFor(flags, Date.now());
    const rows = items.map((item) => Object.values(columns).map((cell) => String(cell(item) ?? '-')));
    printLines(tableLines([Object.keys(columns), ...rows]));
    await explainPauses(installation, items);
  });
}
