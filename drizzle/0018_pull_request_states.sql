CREATE TABLE `pull_request_states` (
	`session_id` text PRIMARY KEY NOT NULL,
	`state` text,
	`error` text,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
