name: hermes-harness
version: 1.3.0
description: Tells the Hermes Harness widget when Hermes is working or waiting. Records no prompts, replies or commands.
author: Hermes Harness contributors
