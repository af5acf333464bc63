"""Enterprise Miner's default properties, by which a changed one is known.

`Name=a|b` has the default a, or b in other versions. A bare name only records the last run or names an output.
"""

from functools import cache

BOOKKEEPING = """Component ForceRun RunAction NeedRun Location Catalog ToolType ToolPrefix DataNeeded Description Train
    Score Report OutputType Performance SASSPDS Precision NCPU NNode NThreads Host Timeout LogDetails"""
_CONVERGENCE = """ConvDefaults=Y AbsConvValue=-1.34078E154 AbsFValue=0 AbsFTime=1 AbsGValue=1E-5 AbsGTime=1
    AbsXValue=1E-8 AbsXTime=1 FConvValue=0 FConvTime=1 FConvTimes=1 GConvValue=1E-6 GConvTime=1 GConvTimes=1
    SuppressOutput=N """
_CUTOFFS = "MADSCutoff=9 SpacingsCutoff=9 StddevCutoff=3 PercentsCutoff=0.5 "
_SUMMARIES = "IntervalDistribution=Y ClassDistribution=Y "

SOURCE = """Role Scope Library Table DataSource DataSourceRole DataSelection NewTable NObs NCols NBytes Segment
    DsCreatedBy DsCreateDate DsModifiedBy DsModifyDate DsId DsScope DsSampleName DsSampleSizeType DsSampleSize
    ComputeStatistics=N MetaAdvisor=BASIC ApplyIntervalLevelLowerLimit=Y IntervalLowerLimit=20
    ApplyMaxPercentMissing=Y MaxPercentMissing=50 ApplyMaxClassLevels=Y MaxClassLevels=20 IdentifyEmptyColumns=Y
    VariableValidation=STRICT NewVariableRole=REJECT DropMapVariables=Y|N Sample=D|N SampleSizeType=PERCENT
    SampleSizePercent=20 SampleSizeObs=10000 DBPassThrough=Y IFileName ImportFile ImportType FileType AccessTable
    UserID Password GuessRows Delimiter=, NameRow=Y SkipRows=0 MaxRows=1000000 MaxCols=10000 Summarize=N
    AdvancedAdvisor=N"""
PARTITION = _SUMMARIES + "Method=DEFAULT TrainPct=40 ValidatePct=30 TestPct=30 RandomSeed=12345"
HP_PARTITION = "Method=DEFAULT TrainPct=70 ValidatePct=30 TestPct=0 RandomSeed=12345"
SAMPLE = f"""{_SUMMARIES} Method=DEFAULT SizeType=PERCENT SizePercent=10 SizeObs= RandomSeed=12345 Alpha=0.01
    Pvalue=0.01 AdjustFreq=N FreqMiss=N FreqCount=N StratifyCriterion=PROPORTIONAL MinStrataSize=5
    IgnoreSmallStrata=N ClusterMethod=RANDOM LevelProportion=100 LevelSampleProportion=50 LevelSelection=EVENT"""
FILTER = f"""{_CUTOFFS} KeepMissingClass=Y KeepMissingInterval=Y NormalizeClassValue=Y TabletoFilter=TRAIN
    IntervalFilterMethod=STDDEV ClassFilterMethod=MINPCT MinFreq=1 MinPercent=0.01 MaxValues=25
    CreateDistributionData ExportTable=FILTERED PublishScoreCode=Y UpdateClassLevel"""
MERGE = """MergeType=ONETOONE OverwriteVariables=N OverwritePredicted=N OverwriteResidual=N
    OverwriteClassification=N OverwriteAssess=N OverwriteSegment=N"""
EXPLORE = f"""{_SUMMARIES} BySegment=N Correlation=Y Spearman=N Pearson=Y ChiSquare=Y ChiSquareInterval=N
    ChiSquareIntervalNBins=5 MaximumVars=1000 HideVariable=Y DropRejected=Y UseValidate=N UseTest=N UseScore=N
    LevelSummary=Y NObs MaxLevels=32 WinsorStat=N TrimmedStat=N Cutoff=5 Quantiles=N SummaryStat=Y"""
PROFILE = """MinWorth=0.01 MaxNumInput=10 MaxNumReport=10 NumHistBars=8 ProfileAll=N PrintWorth=Y UseReportVars=Y
    TargetRole=NONE OtherPercentCutOff=95 MaxDepth=1"""
SELECTION = """TargetModel=DEFAULT HideRejectedVars=Y MaxMissingPercent=50 MaxLevel=100
    RejectUnusedInputVars=Y ByPassVars=NONE ByPassVarsRole=INPUT HideUnusedInputVars=Y UseAov16=N UseInteractions=N
    UseGroups=Y MinR2=0.005 StopR2=0.0005 MaxRows=3000 Passes=6 ChiSquare=3.84 Bins=50 PrintOption=DEFAULT
    VarselLabel RoleUnusedVars=DEFAULT"""
CLUSTER = """Bins=100 Clusvar=_SEGMENT_ ClusvarLabel ClusvarRole=SEGMENT MaxC=10 NominalEncoding=GLM
    OrdinalEncoding=RANK MissingInterval=DEFAULT MissingNominal=DEFAULT MissingOrdinal=DEFAULT ImputationMethod=NONE
    HideVariable=Y TrainDefaults=Y Learn= LearnInitial=0.5 LearnFinal=0.02 LearnSteps=1000 MaxIter=10 MaxSteps=1200
    XConv=0.0001 Initial=DEFAULT Drift=N Radius=0 Stdize=STD Summary=N TreeProfile=Y ClusterGraphs=Y
    NumberClusterMethod=AUTOMATIC DistancePlot=Y FinalMaxNum=20 AutomaticMaxNum=50 AutomaticMinNum=2
    AutomaticMethod=WARD CCCCutOff=3"""
TRANSFORM = """DefaultMethod=NONE DefaultTargetMethod=NONE DefaultClassMethod=NONE DefaultClassTargetMethod=NONE
    Offset=1 MinOffset=Y HideVariable=Y RejectVariable=Y GroupCutoff=0.1 GroupMissing=N EmRandomSeed=12345
    EmSampleSize=DEFAULT EmSampleMethod=FIRSTN MissingValue=USEINSEARCH|SEPARATE SummaryVariables SummaryStatistics
    UseMetaTransform=Y MissingAsLevel=N NumberofBins=VARIABLES MaxOptimalBins=4"""
IMPUTE = """MethodInterval=MEAN MethodClass=COUNT MethodTargetInterval=NONE MethodTargetClass=NONE ABWTuning=9
    AHUBERTuning=1.5 AWAVETuning=6.2831853072 SpacingProportion=90 DefaultChar= DefaultNum= RandomSeed=12345
    Normalize=Y ImputeNoMissing=N MaxPctMissing=50 ValidateTestMissing=N DistributionMissing=N LeafSize=5 Maxbranch=2
    Maxdepth=6 MinCatSize=5 Nrules=5 Nsurrs=2 Splitsize= Indicator=NONE IndicatorRole=REJECTED ReplaceVariable=N
    HideVariable=Y IndicatorSource=IMPUTED IntervalStat=DATA Cutoff=5 RejectMissingVar=Y"""
REPLACE = f"""{_CUTOFFS} HideVariable=N UnknownLevel=NONE ReplaceMethod=COMPUTED CalcMethod=STDDEV CountReport=Y
    IntervalMethod=NONE"""
_GROUPING = """MissingAsLevel=Y ApplyLevelRule=N BinMethod=QUANTILE Freeze=N CreateGrouping=N CreateMethod=OVERWRITE
    ImportGrouping=N ImportData= GiniCutoff=20 GrpMsmnt=ORDINAL MaxVar=10 INTTARGETMETHOD USERCUTVALUE=0.2 """
BINNING = _GROUPING + "NumBins=4 VarSelMethod=GINI ClassGroupRare=Y GroupCutoff=0.5 RejectIntTarget=N GroupMissing=N"
GROUPING = f"""{_GROUPING} NumBins=20 UseCodes=N ImportWoe=NONE WoeAdjust=Y AdjustFactor=0.5 ApplyMinDist=Y
    MinDistMethod=PERCENT MinPercentDist=5 MinCountDist= Criterion=ENTROPY MissingValue=SEPARATEIFANY MinCatSize=5
    MaxBranch=5 GroupInt=OPTIMAL GroupOrd=OPTIMAL VarSelMethod=INFOVAL InfoValCutoff=0.1 ApplyMonotonicity=Y
    ApplyMinNumNonEvent=Y ApplyMinNumEvent=Y ApplyMaxBinTotal=Y ApplyMinBinDiff=Y ApplyMinNumBins=Y MinNumNonEvent=1
    MinNumEvent=1 MaxBinTotal MinBinDiff=0.01 MinNumBins=2 ApplyMaxBinWidth=N ApplyMinBinWidth=N RandomSeed=12345"""
PRINCOMP = """MaxPrincomp=20 CumEigenCutoff=0.99 EigenIncreCutoff=0.001 EigenSource=CORR
    ApplyMaxPrincomp=Y RejectOriginalInputVariables=Y PrintEigenSourceMatrix=N PrincompPrefix=PC
    HideOriginalInputVariables=Y NUserSelectedPrincomp= PrincompLabel"""
METADATA = """HideRejected=N AdvancedAdvisor=N CombineRule=NONE ComputeStatistics=N DropHidden=Y DropInput=N
    DropTarget=N DropRejected=Y DropAssess=N DropPredict=N DropFreq=N DropClassification=N DropResidual=N
    DropOther=N DropFromTables=N"""
_TREE = """TrainMode=BATCH Freeze=N UseMultipleTarget=N OrdinalCriterion=ENTROPY Criterion=DEFAULT SplitPrecision
    SigLevel=0.2 Splitsize= LeafSize=5 MinCatSize=5 Maxbranch=2 Nrules=5 Nsurrs=0 MissingValue=USEINSEARCH
    UseVarOnce=N Subtree=ASSESSMENT NSubtree=1 AssessMeasure=PROFIT/LOSS AssessPercentage=0.25 NodeSample=20000|10000
    Exhaustive=5000 UseDecision=N UsePriors=N Kass=Y KassApply=BEFORE Depth=Y Inputs=N NumInputs=1 VarSelection=Y
    Dummy=N Leafid=Y Predict=Y NodeRole=SEGMENT CV=N CVNIter=10 CVRepeat=1 CVSeed=12345 ObsImportance=N NumSingleImp=5
    ImportModel=N ImportedTreeData= CreateSample=DEFAULT SampleMethod=RANDOM SampleSize=10000 SampleSeed=12345
    ClassColorBy IntColorBy ShowNodeId ShowValid Pred Target Count PercentCorrect ProfitLoss AVG RASE """
TREE = _TREE + "NominalCriterion=PROBCHISQ IntervalCriterion=PROBF Maxdepth=6"
HP_TREE = _TREE + "NominalCriterion=ENTROPY IntervalCriterion=VARIANCE Maxdepth=10"
REGRESSION = f"""{_CONVERGENCE} MainEffect=Y TwoFactor=N Polynomial=N PolynomialDegree=2 Terms=N Term Error=LOGISTIC
    LinkFunction=LOGIT SuppressIntercept=N InputCoding=DEVIATION MinResourceUse=N ModelSelection=NONE
    SelectionCriterion=DEFAULT SelectionDefault=Y Sequential=N SlEntry=0.05 SlStay=0.05 Start=0 Stop=0 Force=0
    Hierarchy=CLASS|NONE Rule=NONE MaxStep=|0 StepOutput=N OptimizationTechnique=DEFAULT ModelDefaults=Y
    MaxIterations=|0 MaxFunctionCalls=|0 MaxCPUTime ClParm=N Covout=N CovB=N CorB=N Simple=N Details=N
    PrintDesignMatrix=N ExcludedVariable=REJECT Interactions= MISSASLVL=N SelectMethod=NONE SelectCriterion=DEFAULT
    StopCriterion=DEFAULT MaxEffects=0 MinEffects=0 MaxSteps=0 TECH=NRRIDG NORMALIZE=Y SelectUseDefault=Y"""
NEURAL_NET = f"""{_CONVERGENCE} UseEstimates=N NetworkArchitecture=MLP DirectConnection=N Hidden=3 Prelim=Y
    PreliminaryRuns=5 PrelimMaxiter=10 PrelimMaxTime Maxiter=50 Maxtime TrainingTechnique=DEFAULT
    ModelSelectionCriterion=PROFIT/LOSS Residuals=Y Standardizations=N HiddenUnits=N AddHidden=Y
    HiddenCombFunction=DEFAULT HiddenActivation=DEFAULT HiddenBias=Y TargetCombFunction=DEFAULT
    TargetActivation=DEFAULT TargetError=DEFAULT TargetBias=Y InitialSeed=12345 RandDist=NORMAL RandScale=0.1|1
    RandLoc=0 InputStandardization=STD WeightDecay=0 Accelerate=1.2 Decelerate=0.5 Learn=0.1 MaxLearn=50
    MinLearn=1E-5 Momentum=0 MaxMomentum=1.75 Tilt=0 PrelimOutest Outest Outfit InitialDs CodefileRes CodefileNoRes"""
HP_NEURAL_NET = """Hidden=3 Architecture=LAYER1 NumTries=2 MaxIter=50|300 UseValid=N UseInverse=N MissAsLvl=N
    MaxLinks=1000 InputStd=RANGE HiddenLayers=3 DirectConn=N TargetStd=RANGE TargetActivation=IDENTITY
    TargetError=NORMAL OptMethod=LBFGS"""
AUTO_NEURAL = """TrainAction=SEARCH Termination=OVERFITTING TargetError=DEFAULT Hidden=2 TotalHidden=30 MaxIter=8
    AdjustIterations=Y FinalTrain=Y FinalIter=5 Freeze=N Direct=Y Tanh=Y Normal=Y Sine=Y Exponential=N Identity=N
    Logistic=N Reciprocal=N Softmax=N Square=N Tolerance=MEDIUM Residuals=Y Standardizations=N HiddenUnits TotalTime"""
BOOSTING = """Iterations=50 CategoricalBins=30 IntervalBins=100 TrainProportion=60 Seed=12345 Shrinkage=0.1
    LeafFraction=0.001|0.1 SplitSize= MinCatSize=5 MaxBranch=2 MaxDepth=2 NSurrs=0 Missing=USEINSEARCH Huber=NO
    ReUseVar=1 AssessMeasure=PROFIT NodeSize=20000 Exhaustive=5000 VarSelection=Y SubSeries=BEST IterationNum=1
    ObsImportance=N NumSingleImp=5 CreateHStat=N Measure=PROFIT NumPairImp=0"""
FOREST = """Alpha=0.05 CatBins=30 Exhaustive=5000 LeafSizeMethod=DEFAULT LeafFraction=0.00001|0.001 LeafSize=1|5
    MaxDepth=50 MaxTrees=100|50 MinCatSize=5 Seed=12345 SplitSize= NumObsMethod=PERCENTAGE TrainFraction=0.6 TrainN=
    Vars_To_Try= Missing=USEINSEARCH MinUseInSearch=1 VarSelect=Y VIMethod=LOSSREDUCTION RBATopNum=25 RBACut=0.01
    Modeling=Y"""
NEIGHBORS = "NumberOfNeighbors=16 Epsilon=0 Buckets=8 Method=RDTREE Weighted=Y ShowNodes=N Neighbors=Y"
SVM = """MaxIter=25 MissAsLvl=N Tolerance=1E-6 Penalty=1 Method=IPOINT InteriorPointKernel=LINEAR
    InteriorPointDegree=2 ActiveSetKernel=POLYNOM ActiveSetDegree=2 RBFParameter=1 SigmoidParameter1=1
    SigmoidParameter2=-1"""
ENSEMBLE = "Predicted=AVERAGE Posterior=AVERAGE VotingPosterior=AVERAGE"
COMPARISON = """NumberOfReportedLevels NormalizeReportingVariables=Y DecileBin=20 LiftEpsilon=1E-6 ProfitEpsilon=1E-6
    RoiEpsilon=1E-6 ScoreDistBin=20 RocChart=Y RocEpsilon=0.01 AssessAllTargetLevels=N SelectionData=DEFAULT
    HPCriteria=DEFAULT SelectionTable=TRAIN|VALIDATE SelectionCriteria=DEFAULT SelectionDepth=10 NumberofBins=20
    RecomputeAssess=N TargetName ModelId ModelDescription ModelCriteria StatisticUsed TargetLabel
    IntervalViyaCriteria=DEFAULT ClassViyaCriteria=DEFAULT"""
CUTOFF = "Scale=100 CutOff=UserInput User_Input=0.5"
SCORE = """FixedOutputNames=Y HideVariables=N HideInput=Y HideTarget=Y HideRejected=Y HideAssess=Y HidePredict=Y
    HideFreq=Y HideClassification=Y HideResidual=Y HideOther=Y ScoreValidate=N ScoreTest=N CScore=N|Y JScore=N|Y
    PackageName UserPackageName PreferenceName OptimizedCode=Y GraphReports=Y"""


@cache
def defaults_of(listing: str) -> dict[str, list[str]]:
    """Each property's defaults, by its name in capitals; none for a bare name."""
    entries = (entry.partition("=") for entry in listing.split())
    return {name.upper(): values.split("|") if has_default else [] for name, has_default, values in entries}
