import { busSettings, connectBus } from '@reeve/bus';
import { openCluster } from '@reeve/kube';
import { clusterSettings, joinCluster } from '@reeve/machines';
import { RequestInspector } from '@reeve/requests';
import { integer, listen, type Service } from '@reeve/runtime';
import { clusterReviews } from './access/reviews.ts';
import { createApi } from './api.ts';
import { Board } from './board/board.ts';
import { constraintsSource } from './constraints.ts';
import { censusTaker } from './reports/census.ts';
import { createConsoleServer } from './server.ts';

export { signInLink } from './client.ts';

const settings = {
  ...clusterSettings,
  ...busSettings,
  consolePort: integer(8000, [0, 65_535], "Port of the console's page"),
};

/** It is ready without NATS, since that is when an operator wants a page that says so. */
export const service: Service<typeof settings> = {
  name: 'console',
  settings,
  async start(config, runtime) {
    const { names, kube, watch } = joinCluster(config, runtime);
    const bus = connectBus('console', config, runtime);
    const inspector = new RequestInspector(bus);
    const board = new Board({ bus, inspector, watch, names }, runtime);
    const own = openCluster(config);
    runtime.lifetime.onEnd(() => own.close());
    const constraints = constraintsSource(kube, names, () => own.identity());
    const sources = { board, inspector, constraints, reviews: clusterReviews(kube), census: censusTaker(kube) };
    const server = createConsoleServer(createApi(sources, runtime), runtime);
    await listen(server, { host: config.listenHost, port: config.consolePort }, runtime.lifetime);
    // Runs before the server closes, which would otherwise wait for a feed whose reader has stalled.
    runtime.lifetime.onEnd(() => server.closeAllConnections());
  },
};
