//! Any bytes are read or refused, and a table that is read is also read by its own schema.

#![no_main]

use boscage_cpu::Runner;
use boscage_data::{Column, Schema};
use boscage_io::{Batches, Field, ReadOptions, Request, Source, Writer, read};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_first() else { return };
    let options = ReadOptions {
        // Mostly given, since finding it takes far longer than the rest.
        delimiter: b",;\t,;,|".get(usize::from(choice & 7)).copied(),
        header: Some(choice & 8 != 0).filter(|_| choice & 16 != 0),
        day_first: Some(true).filter(|_| choice & 32 != 0),
        runner: Runner::new().threads(1),
        ..ReadOptions::default()
    };
    let source = Source::bytes("input", bytes);
    let Ok(loaded) = read(&source, &options) else { return };
    let table = &loaded.table;
    if table.n_columns() > 1000 {
        return;
    }
    Writer::csv(std::io::sink(), false).write(table).unwrap();

    let columns: Vec<_> = (0..table.n_columns()).map(|at| table.column(at)).collect();
    let fields = table.names().unwrap().iter().zip(&columns).map(|(name, column)| {
        let levels = match &**column {
            Column::Categorical(categories) => categories.levels(),
            _ => &[],
        };
        Field { name, kind: column.kind(), levels }
    });
    let schema = Schema::of(table);
    let (features, spelling) = (fields.collect(), Some(loaded.spelling));
    let request = Request { features, schema: Some(&schema), spelling, ..Request::default() };
    // The names of a schema may point to another line as the header, unless there is none.
    let must_agree = options.header == Some(false);
    let batches = Batches::open(&source, request, &options);
    match batches.and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(batches) if must_agree => {
            let n_rows: usize = batches.iter().map(|batch| batch.table.n_rows()).sum();
            assert_eq!(n_rows, table.n_rows());
        }
        Err(error) if must_agree => panic!("{error}"),
        _ => {}
    }
});
