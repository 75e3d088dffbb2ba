---
HeapProfileRecords:
  - GUID: grow
    AllocSites:
      - Callstack:
          - { Function: grow, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: load, LineOffset: 4, Column: 2, IsInlineFrame: false }
          - { Function: main, LineOffset: 2, Column: 5, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 2
          TotalSize: 600
          TotalLifetime: 500000
          TotalLifetimeAccessDensity: 1
  - GUID: load
    AllocSites:
      - Callstack:
          - { Function: grow, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: load, LineOffset: 4, Column: 2, IsInlineFrame: false }
          - { Function: main, LineOffset: 2, Column: 5, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 2, TotalSize: 600, TotalLifetime: 500000, TotalLifetimeAccessDensity: 1 }
      - Callstack:
          - { Function: load, LineOffset: 7, Column: 3, IsInlineFrame: false }
          - Function: main
            LineOffset: 2
            Column: 5
            IsInlineFrame: false
        MemInfoBlock: { AllocCount: 5, TotalSize: 200, TotalLifetime: 10, TotalLifetimeAccessDensity: 900000 }
    CallSites:
      - Frames:
          - { Function: grow, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: load, LineOffset: 4, Column: 2, IsInlineFrame: false }
  - GUID: main
    CallSites:
      - Frames:
          - { Function: main, LineOffset: 2, Column: 5, IsInlineFrame: false }
        CalleeGuids: [ load, 0x1234 ]
DataAccessProfiles:
  SampledRecords:
    - { Symbol: busy_table, AccessCount: 500, Locations: [ { FileName: "src/größe 1.cpp", Line: 10 } ] }
    - { Hash: 777, AccessCount: 9 }
  KnownColdSymbols: [ idle_table.llvm.5 ]
  KnownColdStrHashes: [ 11 ]
...
