import { describeSuite } from './suite.js';

describeSuite('opencode');
