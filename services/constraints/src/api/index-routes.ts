import { ADAPTERS } from '@reeve/adapters';
import { Refusal } from '@reeve/callers';
import { CONSTRAINT_TYPES, worstFirst, type ShownConstraint, type Viewer } from '@reeve/constraints';
import { tally } from '../index-metrics.ts';
import type { Replica } from '../replica.ts';
import type { Api } from './app.ts';

const API_VERSION = '1';

/** Someone who does not belong in the namespace still gets those of its objects that they may read. */
async function inNamespace(viewer: Viewer, namespace: string, { index }: Replica): Promise<ShownConstraint[]> {
  try {
    return await (await viewer.enter(namespace)).show(index.inNamespace(namespace));
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 403) throw error;
    const own = index.confinedTo(namespace);
    const readable = await viewer.showReadable(own, namespace);
    if (readable.length === 0) throw error;
    return readable;
  }
}

/** Each record once: those that apply where the caller belongs, and the cluster-wide ones that they may read. */
async function everywhere(
  viewer: Viewer,
  { index }: Replica,
): Promise<{ constraints: ShownConstraint[]; namespaceCount: number }> {
  const views = await viewer.enterAll();
  const unseen = new Map(
    [...index.all()].filter(({ reach }) => reach.home === undefined).map((each) => [each.uid, each]),
  );
  const constraints = await viewer.showReadable([...unseen.values()]);
  for (const { uid } of constraints) unseen.delete(uid);
  for (const view of views) {
    const place = index.placeOf(view.namespace);
    const fresh = [...unseen.values()].filter(
      ({ uid, reach }) => reach.covers?.(place) !== false && unseen.delete(uid),
    );
    constraints.push(...(await view.show([...index.confinedTo(view.namespace), ...fresh])));
  }
  return {
    constraints: [...new Map(constraints.map((each) => [each.uid, each])).values()].sort(worstFirst),
    namespaceCount: views.length,
  };
}

/** The names of the watched kinds, and the counts, tell of the whole cluster. */
function describeAdapters({ discovery, index }: Replica, isWhole: boolean): object[] {
  const names = ADAPTERS.map(({ name }) => name);
  const counts = tally(index.all(), names, ({ adapter }) => adapter);
  return names.map((name) => {
    const kinds = [...discovery.kinds].filter(([, { feed }]) => feed.reading.adapter.name === name);
    const watched = kinds.filter(([, { feed }]) => feed.synced);
    const enabled = watched.length > 0;
    if (!isWhole) return { name, enabled };
    const problems = kinds.flatMap(([, { feed, problem }]) => (feed.synced ? [] : (problem ?? [])));
    return {
      name,
      enabled,
      watchedResources: watched.map(([kind]) => kind).sort(),
      unwatchedResources: kinds.flatMap(([kind, { feed, problem }]) => (!feed.synced && problem ? kind : [])).sort(),
      constraintCount: counts[name],
      errorCount: kinds.reduce((sum, [, { feed }]) => sum + feed.unreadable.size, 0),
      reason: kinds.length === 0 ? 'no kind of its is served and wanted' : problems.join('; ') || undefined,
    };
  });
}

async function figuresFor(viewer: Viewer, isWhole: boolean, replica: Replica): Promise<object> {
  const { index, discovery, workloads } = replica;
  const { constraints, namespaceCount } = isWhole
    ? { constraints: [...index.all()], namespaceCount: index.namespaces().length }
    : await everywhere(viewer, replica);
  return {
    constraintTypes: tally<(typeof CONSTRAINT_TYPES)[number], Pick<ShownConstraint, 'constraintType'>>(
      constraints,
      CONSTRAINT_TYPES,
      ({ constraintType }) => constraintType,
    ),
    totalConstraints: constraints.length,
    namespaceCount,
    ...(isWhole && {
      watchedResources: [...discovery.kinds.values()].filter(({ feed }) => feed.synced).length,
      workloadsOverflowed: workloads.overflowed,
    }),
  };
}

/** The routes that tell what the index holds. */
export function addIndexRoutes(app: Api, replica: Replica): void {
  const { discovery, settings } = replica;
  const upSince = new Date().toISOString();

  app.get('/api/v1/constraints', async ({ var: { viewer }, req, json }) => {
    const namespace = req.query('namespace');
    return json({
      constraints: namespace
        ? await inNamespace(viewer, namespace, replica)
        : (await everywhere(viewer, replica)).constraints,
    });
  });

  app.get('/api/v1/capabilities', async ({ var: { viewer }, json }) => {
    const isWhole = await viewer.seesEverywhere();
    return json({
      version: API_VERSION,
      adapters: describeAdapters(replica, isWhole),
      ...(await figuresFor(viewer, isWhole, replica)),
      hubbleStatus: { enabled: false, connected: false },
      mcpStatus: { enabled: true, transport: 'streamable-http', port: settings.apiPort },
      lastScanTime: discovery.lastScanAt?.toISOString(),
      upSince,
    });
  });

  app.on('GET', ['/api/v1/health', '/health'], ({ json }) => {
    const isPartial = [...discovery.kinds.values()].some(({ feed, problem }) => !feed.synced && problem);
    return json({
      status: isPartial ? 'degraded' : 'healthy',
      indexer: isPartial ? 'partial' : 'ready',
      timestamp: new Date().toISOString(),
    });
  });
}
