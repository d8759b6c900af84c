#![no_main]

joblens_fuzz::target!(rdb, mutate::text);
