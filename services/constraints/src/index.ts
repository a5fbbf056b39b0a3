import { Authenticator, callerReviews, createAppServer } from '@reeve/callers';
import { listen, type Service } from '@reeve/runtime';
import { addAnswers } from './answers/routes.ts';
import { createApp } from './api/app.ts';
import { addIndexRoutes } from './api/index-routes.ts';
import { observeIndex } from './index-metrics.ts';
import { startDuties } from './duties.ts';
import { loadReplica } from './load-replica.ts';
import { settings as specs } from './settings.ts';

export const service: Service<typeof specs> = {
  name: 'constraints',
  settings: specs,
  async start(settings, runtime) {
    const replica = await loadReplica(settings, runtime);
    const { names, kube, privacy } = replica;
    observeIndex(runtime.metrics, replica);
    startDuties(replica, runtime);

    const consoleUser = `system:serviceaccount:${names.namespace}:${settings.consoleServiceAccount ?? names.console.serviceAccount}`;
    const app = createApp(new Authenticator(callerReviews(kube.withOwnBudget()), consoleUser), privacy, runtime);
    addIndexRoutes(app, replica);
    addAnswers(app, replica, runtime);

    const server = createAppServer(app);
    await listen(server, { host: settings.listenHost, port: settings.apiPort }, runtime.lifetime);
  },
};
