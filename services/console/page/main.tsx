import { render } from 'preact';
import { App } from './app.tsx';
import { startSession } from './session.ts';
import { applyTheme } from './theme.ts';

applyTheme();
await startSession();
render(<App />, document.getElementById('console') ?? document.body);
