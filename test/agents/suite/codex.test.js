import { describeSuite } from './suite.js';

describeSuite('codex');
